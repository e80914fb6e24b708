"""The token ids that mean the same in every vocabulary."""

PAD = 0
BOS = 1
EOS = 2
UNK = 3
