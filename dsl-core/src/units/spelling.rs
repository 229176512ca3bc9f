//! Units as people spell them.

use super::all_units;

/// The accepted spellings of what `word` probably means.
pub(crate) fn accepted_spelling(word: &str) -> Option<String> {
    let mistyped = || crate::nearest(word, all_units().map(|(unit, ..)| unit)).filter(|_| word.len() > 2);
    respelling(word).or_else(|| mistyped().map(|unit| format!("`{unit}`")))
}

/// The same where `word` is a usual way to write a unit, and no slip.
pub(crate) fn respelling(word: &str) -> Option<String> {
    let lower = word.to_lowercase();
    let (prefix, rest) = match lower.split_at_checked(1) {
        Some(("k", rest)) => ("k".to_string(), rest),
        Some((letter @ ("m" | "g" | "t" | "p"), rest)) => (letter.to_uppercase(), rest),
        _ => (String::new(), &lower[..]),
    };
    let binary = if prefix.is_empty() { String::new() } else { format!(" or `{}iB`", prefix.to_uppercase()) };
    let bits_or_bytes = |per: &str| match prefix.as_str() {
        "P" => format!("`PB{per}`"),
        _ => format!("`{prefix}bit{per}` for bits, or `{prefix}B{per}` for bytes"),
    };
    let plain = |unit: &str| Some(format!("`{unit}`"));
    match (lower.as_str(), rest) {
        ("sec" | "secs" | "second" | "seconds", _) => plain("s"),
        ("msec" | "msecs" | "millisecond" | "milliseconds", _) => plain("ms"),
        ("usec" | "usecs" | "microsecond" | "microseconds", _) => plain("us"),
        ("nsec" | "nsecs" | "nanosecond" | "nanoseconds", _) => plain("ns"),
        ("m" | "mins" | "minute" | "minutes", _) => plain("min"),
        ("hr" | "hrs" | "hour" | "hours", _) => plain("h"),
        ("d" | "days", _) => plain("day"),
        ("yr" | "years", _) => plain("year"),
        ("watt" | "watts", _) => plain("W"),
        ("joule" | "joules", _) => plain("J"),
        ("mw", _) => Some("`mW` or `MW`".to_string()),
        (_, "b") if word.ends_with('b') => Some(bits_or_bytes("")),
        (_, "b" | "byte" | "bytes") => Some(format!("`{prefix}B`{binary}")),
        (_, "bps") => Some(bits_or_bytes("/s")),
        (_, "bits") => plain(&format!("{prefix}bit")),
        (_, "flops") => Some(format!("`{prefix}flop/s` for a rate, or `{prefix}flop` for work")),
        _ => all_units().find(|(unit, ..)| unit.to_lowercase() == lower).and_then(|(unit, ..)| plain(unit)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ambiguous_units_get_their_accepted_spelling() {
        for (word, accepted) in [("KB", "`kB`"), ("Gb", "`Gbit`"), ("Gbps", "`Gbit/s`"), ("GFLOPS", "`Gflop/s`")] {
            assert!(accepted_spelling(word).unwrap().contains(accepted), "{word}");
        }
    }
}
