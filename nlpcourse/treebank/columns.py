"""The columns of a CoNLL-U row."""

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
ID, FORM, UPOS, HEAD, DEPREL = 0, 1, 3, 6, 7
DEPS, MISC = 8, 9
