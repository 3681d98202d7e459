//! The confluent hypergeometric function.
