"""Whether review is paying off: the log, blind labels, calibration and the shadow allocator."""
