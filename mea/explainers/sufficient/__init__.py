"""What is enough to keep a decision, after Anchors (Ribeiro, Singh and Guestrin, 2018)."""
