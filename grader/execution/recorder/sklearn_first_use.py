"""Importing this does what scikit-learn leaves to its first fit, so that no forked kernel has to."""

import pandas as pd
from sklearn.neighbors import NearestNeighbors

# It loads its support for data frames, and searches the process for libraries that start threads.
_frame = pd.DataFrame({"x": [0.0]})
NearestNeighbors(n_neighbors=1, algorithm="brute").fit(_frame).kneighbors(_frame)
