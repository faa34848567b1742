"""Made-up support tickets."""

import numpy as np
import pandas as pd

from grader.labs.recipe import Data
from grader.records.dataset import Dataset

WORDS = {
    "billing": "invoice refund charged card price twice receipt account payment discount",
    "delivery": "parcel late courier address tracking box missing arrived door week",
    "fault": "broken screen battery restart crack error noise button stopped cable",
}
COMMON = "please my the order hello help again today still thanks since new why need"


def prepare(files):
    rng = np.random.default_rng(2)
    teams = rng.choice(list(WORDS), 600)
    every = " ".join([*WORDS.values(), COMMON, COMMON]).split()
    texts = [" ".join(rng.choice(every + 2 * WORDS[team].split(), 10)).capitalize() for team in teams]
    table = pd.DataFrame({"text": texts})
    csv = table.assign(team=teams).to_csv(index=False, lineterminator="\n").encode()
    return Data(Dataset(table, teams), {"data/tickets.csv": csv})
