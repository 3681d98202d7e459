//! Quantiles of counts, in the far tail and at ties.
