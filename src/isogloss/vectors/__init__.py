"""Vectors and the questions that they answer, whatever made them."""
