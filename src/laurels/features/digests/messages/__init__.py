"""Reads each player's score and ranks, and writes their message."""
