"""Made-up loans, with categories and gaps."""

import numpy as np
import pandas as pd

from grader.labs.recipe import Data
from grader.records.dataset import Dataset


def prepare(files):
    rng, n = np.random.default_rng(5), 800
    table = pd.DataFrame()
    table["income"] = rng.lognormal(3.6, 0.4, n).round()
    table["amount"] = rng.choice([2, 5, 10, 15, 25], n)
    table["years"] = rng.integers(0, 12, n)
    table["purpose"] = rng.choice(["car", "house", "study", "travel"], n)
    table["home"] = rng.choice(["own", "rent"], n)
    risk = 3 * table.amount / table.income + (table.purpose == "travel") - table.years / 8
    outcome = np.where(risk + rng.logistic(0, 0.5, n) > 0.9, "unpaid", "repaid")
    table.loc[rng.random(n) < 0.15, "income"] = None
    table.loc[rng.random(n) < 0.05, "home"] = None
    csv = table.assign(outcome=outcome).to_csv(index=False, lineterminator="\n").encode()
    return Data(Dataset(table, outcome), {"data/loans.csv": csv})
