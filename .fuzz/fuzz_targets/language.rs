//! A model.

#![no_main]

use superstep::Model;
use superstep_core::Source;
use superstep_fuzz::{MAX_MEMORY, MAX_WORK};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::parse(Source::decode("", bytes.to_vec()).text()) else { return };
    let model = model.max_work(MAX_WORK).max_memory(MAX_MEMORY);
    if let Ok(prediction) = model.analyze(&model.default_machine()) {
        assert!(prediction.time().0 >= 0.0 && prediction.time().0.is_finite());
    }
});
