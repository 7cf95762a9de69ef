"""Speed measurements, each beside its baseline. Run them with `make bench`."""
