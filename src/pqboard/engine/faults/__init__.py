"""Single faults in a call: a plain way to try one on Unicorn, and a fast way to try millions."""
