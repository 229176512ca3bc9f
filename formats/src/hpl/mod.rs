//! HPL's input and output, and the file of its fit.
