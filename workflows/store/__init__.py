"""Where things lie: locations, output folders, locks and fingerprints."""
