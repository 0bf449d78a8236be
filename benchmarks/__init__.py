"""SmartCart beside its peers, in one run. Each suite checks the answers as well as the times."""
