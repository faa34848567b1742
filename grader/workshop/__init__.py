"""Runs and judges one notebook, in whichever process or machine it is given to."""
