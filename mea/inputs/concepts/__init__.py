"""Concepts: the parts are directions in a network's last hidden layer."""
