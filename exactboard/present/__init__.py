"""Answers arranged for people to read."""
