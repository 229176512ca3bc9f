//! Statements and blocks, laid out as text.

const WIDTH: usize = 120;

#[derive(Clone, PartialEq)]
pub struct Line {
    text: String,
    block: Option<Vec<Line>>,
    comment: Option<String>,
}

impl Line {
    /// A statement, without its `;`.
    pub fn new(text: impl Into<String>) -> Line {
        Line { text: text.into(), block: None, comment: None }
    }

    pub fn block(head: impl Into<String>, lines: Vec<Line>) -> Line {
        Line { block: Some(lines), ..Line::new(head) }
    }

    pub fn comment(self, comment: Option<String>) -> Line {
        Line { comment: self.comment.clone().or(comment), ..self }
    }

    /// With this comment, unless it or the one statement in it has one.
    pub fn or_comment(self, comment: Option<&String>) -> Line {
        if matches!(self.chain(), Some((_, Some(_)))) { self } else { self.comment(comment.cloned()) }
    }

    /// All its code on one line.
    pub fn flat(&self) -> String {
        match &self.block {
            None => format!("{};", self.text),
            Some(lines) => {
                format!("{} {{ {} }}", self.text, lines.iter().map(Line::flat).collect::<Vec<_>>().join(" "))
            }
        }
    }

    /// How many blocks stand in each other, if each holds one statement, and the comment of the outermost that has one.
    fn chain(&self) -> Option<(usize, Option<&String>)> {
        match self.block.as_deref() {
            None => Some((0, self.comment.as_ref())),
            Some([only]) => only.chain().map(|(depth, comment)| (depth + 1, self.comment.as_ref().or(comment))),
            Some(_) => None,
        }
    }

    pub fn write(&self, depth: usize, out: &mut Vec<String>) {
        let indent = "    ".repeat(depth);
        let line = |code: &str, comment: Option<&String>| match comment {
            Some(comment) => format!("{indent}{code} // {comment}"),
            None => format!("{indent}{code}"),
        };
        let short = self.chain().filter(|(blocks, _)| *blocks <= 2).map(|(_, comment)| line(&self.flat(), comment));
        match (short, &self.block) {
            (Some(short), _) if short.len() <= WIDTH => out.push(short),
            (_, Some(lines)) => {
                out.push(line(&format!("{} {{", self.text), self.comment.as_ref()));
                lines.iter().for_each(|line| line.write(depth + 1, out));
                out.push(line("}", None));
            }
            (_, None) => match self.text.split_once(", block = [") {
                Some((first, rest)) => {
                    out.extend([
                        line(&format!("{first},"), self.comment.as_ref()),
                        line(&format!("    block = [{rest};"), None),
                    ]);
                }
                None => out.push(line(&self.flat(), self.comment.as_ref())),
            },
        }
    }
}

/// The lines in a block with this head, if there is one.
pub fn inside(head: Option<String>, lines: Vec<Line>) -> Vec<Line> {
    match head {
        Some(head) => vec![Line::block(head, lines)],
        None => lines,
    }
}
