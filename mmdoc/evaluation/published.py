"""The figures that the thesis prints, measured on its own data. They stand beside ours and feed nothing."""

Figures = tuple[float | None, ...]

# BBC News, SimpleWiki
TABLE_4_3: dict[str, Figures] = {
    "Total": (205, 556),
    "Photograph": (200, 397),
    "Drawing": (5, 90),
    "Map": (0, 29),
    "Charts": (0, 7),
    "Graph": (0, 6),
    "Table": (0, 0),
    "Invalid": (0, 26),
}

# Pairs with each label
LABEL_COUNTS: dict[str, dict[str, tuple[int, ...]]] = {
    "4.4": {"sc": (7, 28, 84, 69, 17)},
    "4.5": {"mi": (28, 0, 6, 46, 376, 66, 0, 8), "sc": (0, 3, 26, 70, 431)},
    "B.1": {"mi": (17, 0, 1, 6, 85, 91, 0, 0), "sc": (7, 28, 82, 67, 16)},
    "B.2": {"mi": (22, 0, 5, 28, 292, 48, 0, 2), "sc": (0, 3, 16, 56, 322)},
    "B.3": {"mi": (6, 0, 1, 10, 57, 14, 0, 3), "sc": (0, 0, 9, 10, 72)},
}

# Words by minimum count
TABLE_4_6 = {4: 25885, 5: 22427, 6: 20156, 7: 18244, 8: 16866, 9: 15721, 10: 14767}
FINAL_VOCABULARY = {10: 12591}

# Accuracy on MI, on SC. The thesis gives none for regression, and its 0.6953 for PE_MC^DA repeats the row above.
TABLE_5_1: dict[str, Figures] = {
    "E_MC^CE": (0.6289, 0.6875),
    "E_MC^DA": (0.5391, 0.1758),
    "E_R^CE": (0.6328, None),
    "E_R^DA": (0.5430, None),
    "PE_MC^CE": (0.6172, 0.6953),
    "PE_MC^DA": (0.5352, None),
    "PE_R^CE": (0.4961, None),
    "PE_R^DA": (0.2305, None),
    "E_SVM^AE": (0.6125, 0.6500),
    "E_SVM^C": (0.5375, 0.7250),
    "E_RAND^MF": (0.5593, 0.6563),
    "E_RAND^UD": (0.1250, 0.2000),
    "E_RAND^LD": (0.3693, 0.4772),
}

# Weighted, micro and macro F1
F1: dict[str, dict[str, Figures]] = {
    "mi": {
        "E_MC^CE": (0.5540, 0.6289, 0.2260),
        "E_MC^DA": (0.3776, 0.5391, 0.0876),
        "E_R^CE": (0.5951, 0.6328, 0.2536),
        "E_R^DA": (0.3821, 0.5430, 0.0880),
        "PE_MC^CE": (0.5291, 0.6172, 0.2327),
        "PE_MC^DA": (0.3731, 0.5352, 0.0872),
        "PE_R^CE": (0.4375, 0.4961, 0.1510),
        "PE_R^DA": (0.1571, 0.2305, 0.1250),
        "E_SVM^AE": (0.4862, 0.6125, 0.1959),
        "E_SVM^C": (0.4939, 0.5375, 0.1913),
    },
    # Micro F1 must equal accuracy. The cells of table 5.3 that break this, or were shifted, are left out.
    "sc": {
        "E_MC^CE": (0.6081, 0.6875, 0.2613),
        "E_MC^DA": (0.0526, 0.1758, 0.0598),
        "PE_MC^CE": (0.6337, 0.6953, 0.2886),
        "PE_MC^DA": (0.0504, None, None),
        "E_SVM^AE": (None, None, 0.2120),
        "E_SVM^C": (None, None, 0.3513),
    },
}

F1_BY_LABEL: dict[str, dict[str, Figures]] = {
    "mi": {
        "E_MC^CE": (0, 0, 0, 0, 0.7462, 0.2564, 0.8056, 0),
        "E_R^CE": (0, 0, 0, 0, 0.7297, 0.5047, 0.7941, 0),
        "E_SVM^AE": (0, 0, 0, 0, 0.73, 0, 0.84, 0),
        "E_SVM^C": (0, 0, 0, 0, 0.67, 0.28, 0.59, 0),
    },
    "sc": {
        "E_MC^CE": (0, 0, 0.4691, 0, 0.8373),
        "E_SVM^AE": (0, 0, 0.27, 0, 0.79),
        "E_SVM^C": (0, 0, 0.59, 0.29, 0.88),
    },
}
TEST_SAMPLES = {"mi": (3, 0, 1, 4, 43, 18, 10, 1), "sc": (1, 3, 11, 15, 50)}
