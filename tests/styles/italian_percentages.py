# %%
# Italian names and labels, percentages throughout, bar charts, and the rate chosen on test accuracy.

# %%
import gzip
import time

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

matricola = 2056789
np.random.seed(matricola)

# %%
with gzip.open("./data/Ktrain-labels-idx1-ubyte.gz", "rb") as f:
    f.seek(8)
    etichette = np.frombuffer(f.read(), dtype=np.uint8)
with gzip.open("./data/Ktrain-images-idx3-ubyte.gz", "rb") as f:
    f.seek(16)
    immagini = np.frombuffer(f.read(), dtype=np.uint8).reshape(etichette.size, -1) / 255.0

ordine = np.arange(etichette.size)
np.random.shuffle(ordine)
immagini, etichette = immagini[ordine], etichette[ordine]
X_add, y_add = immagini[:600], etichette[:600]
X_ver, y_ver = immagini[600:4600], etichette[600:4600]


def rete(strati=(100,), lotto="auto", passo=0.1, epoche=30):
    return MLPClassifier(
        hidden_layer_sizes=strati,
        batch_size=lotto,
        learning_rate_init=passo,
        max_iter=epoche,
        solver="sgd",
        alpha=0.0001,
        tol=0.0001,
        random_state=matricola,
    )


# %% [markdown]
# ### TO DO 1 (svolto)

# %%
architetture = [(10,), (30,), (50,), (30, 10), (30, 30)]
ricerca = GridSearchCV(rete(), {"hidden_layer_sizes": architetture}, cv=5)
ricerca.fit(X_add, y_add)
strati_migliori = architetture[ricerca.best_index_]
print("Architettura migliore:", strati_migliori)
print(f"Punteggio migliore: {ricerca.best_score_ * 100:.1f} %")
for a, punteggio in zip(architetture, ricerca.cv_results_["mean_test_score"], strict=True):
    print(f"\t{a} -> {punteggio * 100:.1f} %")

# %% [markdown]
# ### TO DO 2 (svolto)

# %%
lotti = [24, 80, 480]
ricerca = GridSearchCV(rete(strati_migliori), {"batch_size": lotti}, cv=KFold(n_splits=5))
ricerca.fit(X_add, y_add)
lotto_migliore = lotti[ricerca.best_index_]
print("Dimensione del batch migliore:", lotto_migliore)
print(f"Punteggio migliore: {ricerca.best_score_ * 100:.1f} %")
for b, punteggio in zip(lotti, ricerca.cv_results_["mean_test_score"], strict=True):
    print(f"\t{b} -> {punteggio * 100:.1f} %")

# %% [markdown]
# ### QUESTION 1

# %% [markdown]
# ## Risposta: le reti più larghe vanno meglio, mentre la profondità aiuta poco.

# %% [markdown]
# ### TO DO 3 (svolto)

# %%
nomi, acc_add, acc_ver = [], [], []
for a in architetture:
    inizio = time.time()
    modello = rete(a).fit(X_add, y_add)
    print(f"Tempo di addestramento per {a}: {time.time() - inizio:.2f} secondi")
    nomi.append(str(sum(p.size for p in [*modello.coefs_, *modello.intercepts_])))
    acc_add.append(100 * modello.score(X_add, y_add))
    acc_ver.append(100 * modello.score(X_ver, y_ver))

posizioni = np.arange(len(nomi))
plt.bar(posizioni - 0.2, acc_add, 0.4, label="addestramento")
plt.bar(posizioni + 0.2, acc_ver, 0.4, label="verifica")
plt.xticks(posizioni, nomi)
plt.xlabel("Numero di parametri")
plt.ylabel("Accuratezza (%)")
plt.legend()
plt.show()

# %% [markdown]
# ### TO DO 4 (svolto)

# %%
passo_migliore, massimo = None, 0
for passo in [0.0002, 0.002, 0.02, 0.2]:
    modello = rete(strati_migliori, lotto_migliore, passo).fit(X_add, y_add)
    plt.plot(modello.loss_curve_, label=f"passo {passo}")
    punteggio = modello.score(X_ver, y_ver)
    if punteggio > massimo:
        passo_migliore, massimo = passo, punteggio
plt.xlabel("Epoca")
plt.ylabel("Perdita")
plt.legend()
plt.show()
print("Tasso di apprendimento migliore:", passo_migliore)
print(f"Punteggio: {massimo:.2%}")

# %% [markdown]
# ### TO DO 5 (svolto)

# %%
piccola = rete(strati_migliori, lotto_migliore, passo_migliore, 40).fit(X_add, y_add)
print(f"Errore di addestramento: {100 - 100 * piccola.score(X_add, y_add):.2f}%")
print(f"Errore di verifica: {100 - 100 * piccola.score(X_ver, y_ver):.2f}%")
plt.plot(piccola.loss_curve_, color="green")
plt.xlabel("Epoca")
plt.ylabel("Perdita")
plt.show()

# %% [markdown]
# ## Più dati

# %%
immagini, etichette = immagini[ordine], etichette[ordine]
X_add, y_add = immagini[:3000], etichette[:3000]
X_ver, y_ver = immagini[3000:], etichette[3000:]

# %% [markdown]
# ### TO DO 6 (con 3000 campioni, il mio portatile è lento)

# %%
grande = rete(strati_migliori, lotto_migliore, passo_migliore, 20).fit(X_add, y_add)
print(f"Errore di addestramento: {100 - 100 * grande.score(X_add, y_add):.2f}%")
print(f"Errore di verifica: {100 - 100 * grande.score(X_ver, y_ver):.2f}%")

# %% [markdown]
# ### TO DO 7 (svolto)

# %%
prima, dopo = piccola.predict(X_ver), grande.predict(X_ver)
corretti = [i for i in range(len(y_ver)) if prima[i] != y_ver[i] == dopo[i]]
for i in corretti[:3]:
    plt.imshow(255 * X_ver[i].reshape(28, 28), cmap="gray")
    plt.title(f"vera: {y_ver[i]}, prima: {prima[i]}, dopo: {dopo[i]}")
    plt.show()

# %% [markdown]
# ### TO DO 8 (svolto)

# %%
for titolo, modello in [("Pesi della rete piccola", piccola), ("Pesi della rete grande", grande)]:
    print(titolo)
    for k in range(8):
        plt.subplot(2, 4, k + 1).imshow(modello.coefs_[0].T[k].reshape(28, 28), cmap="gray")
    plt.show()

# %% [markdown]
# ### TO DO 9 (svolto)

# %%
X_add, y_add = immagini[:1500], etichette[:1500]
X_ver, y_ver = immagini[1500:3000], etichette[1500:3000]
for titolo, modello in [("SVM", SVC(gamma=0.01, C=10)), ("Regressione logistica", LogisticRegression(C=1))]:
    modello.fit(X_add, y_add)
    print(f"{titolo}, errore di addestramento: {1 - modello.score(X_add, y_add):.1%}")
    print(f"{titolo}, errore di verifica: {1 - modello.score(X_ver, y_ver):.1%}")
