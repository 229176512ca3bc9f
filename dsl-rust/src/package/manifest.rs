//! The keys of a `Cargo.toml`. The macros read it too, and a TOML library would add to every user's build.

use superstep_core::limits;

/// Each value as text, under its whole key. An array repeats its key, and a table has an empty value.
#[derive(Clone, Debug, Default)]
pub struct Manifest(Vec<(Vec<String>, String)>);

impl Manifest {
    /// # Errors
    /// The offset at which it stops being TOML.
    pub fn parse(text: &str) -> Result<Manifest, usize> {
        let mut parser = Parser { rest: text, found: Manifest::default() };
        match parser.tables() {
            Some(()) => Ok(parser.found),
            None => Err(text.len() - parser.rest.len()),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (Vec<&str>, &str)> {
        self.0.iter().map(|(key, value)| (key.iter().map(String::as_str).collect(), value.as_str()))
    }

    pub fn all(&self, key: &[&str]) -> Vec<&str> {
        self.0.iter().filter(|(own, _)| own == key).map(|(_, value)| value.as_str()).collect()
    }

    pub fn get(&self, key: &[&str]) -> Option<&str> {
        self.all(key).pop()
    }

    pub fn has_table(&self, name: &str) -> bool {
        self.0.iter().any(|(key, _)| key[0] == name)
    }
}

struct Parser<'t> {
    rest: &'t str,
    found: Manifest,
}

impl Parser<'_> {
    /// Passes blanks and comments, and then `sign` if that comes next.
    fn takes(&mut self, sign: &str) -> bool {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn tables(&mut self) -> Option<()> {
        let mut table = Vec::new();
        while self.takes("") && !self.rest.is_empty() {
            match [("[[", "]]"), ("[", "]")].into_iter().find(|(open, _)| self.takes(open)) {
                Some((_, close)) => {
                    table = self.key(&[], close)?;
                    self.found.0.push((table.clone(), String::new()));
                }
                None => self.pair(&table, 0)?,
            }
        }
        Some(())
    }

    fn key(&mut self, table: &[String], end: &str) -> Option<Vec<String>> {
        let mut key = table.to_vec();
        while key.len() == table.len() || self.takes(".") {
            key.push(self.text(|c| c.is_alphanumeric() || "-_".contains(c))?);
        }
        self.takes(end).then_some(key)
    }

    fn pair(&mut self, table: &[String], depth: usize) -> Option<()> {
        let key = self.key(table, "=")?;
        self.value(&key, depth)
    }

    fn value(&mut self, key: &[String], depth: usize) -> Option<()> {
        let Some((_, close)) = [("[", "]"), ("{", "}")].into_iter().find(|(open, _)| self.takes(open)) else {
            let value = self.text(|c| !",]}#\n".contains(c))?;
            self.found.0.push((key.to_vec(), value));
            return Some(());
        };
        while !self.takes(close) {
            (depth < limits::NESTING).then_some(())?;
            if close == "]" { self.value(key, depth + 1) } else { self.pair(key, depth + 1) }?;
            self.takes(",");
        }
        Some(())
    }

    /// A string, or a run of bare characters. Of escapes, names and paths need only `\\` and `\"`.
    fn text(&mut self, is_bare: impl Fn(char) -> bool) -> Option<String> {
        let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| self.takes(quote)) else {
            let (word, rest) = self.rest.split_at(self.rest.find(|c| !is_bare(c)).unwrap_or(self.rest.len()));
            self.rest = rest;
            return (!word.is_empty()).then(|| word.trim_end().to_string());
        };
        let (mut text, mut rest) = (String::new(), self.rest.chars());
        // A long string may end in quotes of its own.
        let is_end = |rest: &str| rest.starts_with(quote) && (quote.len() == 1 || !rest[1..].starts_with(quote));
        while !is_end(rest.as_str()) {
            let next = rest.next().filter(|&next| next != '\n' || quote.len() > 1)?;
            text.push(if next == '\\' && quote.starts_with('"') { rest.next()? } else { next });
        }
        self.rest = &rest.as_str()[quote.len()..];
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_key_gives_the_same_value() {
        for text in [
            "[dependencies]\na = { version = \"1\", features = [\"x\", 'y',], path = \"../a#b\" }",
            "[ dependencies . 'a' ] # it's here\r\noptional = true\r\npath = '../a#b'\r\n",
            "note = \"\"\"\n[x] \\\" \"y\"\"\"\"\nday = 1979-05-27 07:32:00\ndependencies.\"a\".path = '''../a#b'''",
            "[[bin]]\nname = \"\"\n[dependencies]\na = {\n  # why\n  path = \"../a#b\",\n}",
        ] {
            assert_eq!(Manifest::parse(text).unwrap().all(&["dependencies", "a", "path"]), ["../a#b"], "{text}");
        }
    }

    #[test]
    fn a_mistake_has_a_place() {
        for (text, offset) in [("[a", 2), ("a = \"b\nc = 1", 5), ("a = [1,", 7), ("a b", 2), ("a = {]", 5)] {
            assert_eq!(Manifest::parse(text).unwrap_err(), offset, "{text}");
        }
        assert!(Manifest::parse(&format!("a = {}", "[".repeat(100_000))).is_err());
    }
}
