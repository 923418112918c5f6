"""The functions behind the commands. They join the lower layers; import them from `pqboard`."""
