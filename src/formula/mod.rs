//! The BSP cost in symbols.
