"""Scoring users' pairs with a trained model."""
