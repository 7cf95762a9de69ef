"""Whether this machine can review: the doctor, its probe, settings, and the known projects."""
