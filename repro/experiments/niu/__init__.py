"""Niu, Cheng and Lu: "Improving Relevance Feedback for Image Retrieval with Asymmetric Sampling"."""
