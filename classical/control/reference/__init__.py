"""Solutions to judge a critic by: the Riccati equation, the LQR, and the HJB equation on a grid."""
