"""What ML-KEM and ML-DSA share: their sets, their client, the host's libraries and vector files."""
