"""From a labelled source to rows that are ready to train on."""
