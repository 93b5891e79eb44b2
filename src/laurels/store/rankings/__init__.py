"""The cache of rankings: building, keeping, saving and evicting them."""
