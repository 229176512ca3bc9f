//! A model at many values of its params.

pub(crate) mod axis;
