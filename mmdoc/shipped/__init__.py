"""How the shipped model is made: its examples, its training and its scores. See docs/model-card.md."""
