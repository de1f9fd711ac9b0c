"""The numbers that Niu, Cheng and Lu print, for comparison. Nothing of ours is computed from them."""

METHODS = ("svm_al", "svm_al_div", "klr_bmal", "quire", "asymmetric")
TABLE_SCOPES = (10, 20, 30, 50, 100)
BATCH_SIZES = (10, 15, 20)

# A line per method, in the order of METHODS.
_BY_SCOPE = {
    1: [  # Table I
        (0.992, 0.970, 0.932, 0.890, 0.826),
        (0.992, 0.963, 0.907, 0.846, 0.775),
        (0.999, 0.996, 0.989, 0.972, 0.934),
        (0.999, 0.978, 0.932, 0.885, 0.828),
        (1.000, 0.994, 0.990, 0.975, 0.948),
    ],
    2: [  # Table II
        (1.000, 0.984, 0.972, 0.938, 0.881),
        (1.000, 0.982, 0.955, 0.921, 0.870),
        (0.999, 0.998, 0.995, 0.986, 0.959),
        (1.000, 0.999, 0.994, 0.983, 0.960),
        (1.000, 0.999, 0.997, 0.994, 0.985),
    ],
}
_BY_BATCH_SIZE = {
    ("digits", 1): [  # Table III; the last column is the paper's "MAP"
        (0.970, 0.984, 0.993, 0.982),
        (0.963, 0.983, 0.993, 0.980),
        (0.996, 0.998, 1.000, 0.998),
        (0.978, 0.996, 0.999, 0.991),
        (0.994, 0.999, 1.000, 0.998),
    ],
    ("photos", 4): [  # Table IV
        (0.389, 0.479, 0.560, 0.476),
        (0.382, 0.470, 0.543, 0.465),
        (0.334, 0.500, 0.555, 0.463),
        (0.432, 0.476, 0.509, 0.472),
        (0.446, 0.536, 0.604, 0.528),
    ],
}

# (data, method, batch size or "mean", round, scope) -> precision
PAPER: dict[tuple[str, str, int | str, int, int], float] = {
    ("digits", method, 10, round_, scope): value
    for round_, table in _BY_SCOPE.items()
    for method, line in zip(METHODS, table, strict=True)
    for scope, value in zip(TABLE_SCOPES, line, strict=True)
}
for (_data, _round), _table in _BY_BATCH_SIZE.items():
    for _method, _line in zip(METHODS, _table, strict=True):
        _keys = ((_data, _method, k, _round, 20) for k in (*BATCH_SIZES, "mean"))
        PAPER.update(zip(_keys, _line, strict=True))  # type: ignore[arg-type]
