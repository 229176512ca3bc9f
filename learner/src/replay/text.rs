//! The program that reads the tables.

use superstep_core::units::counted;
use superstep_core::{Operation, plain};
use superstep_recorder::Recording;

use super::tables::{Table, Tables};
use crate::names::identifier;

/// `file` gives the file name of a table.
pub(super) fn program(
    recording: &Recording,
    tables: &Tables<'_>,
    files: &[Table<'_>],
    file: &dyn Fn(&str) -> String,
) -> String {
    let has = |name: &str| files.iter().flat_map(|table| &table.columns).any(|(heading, _)| *heading == name);
    let (program, ranks) = (plain(&recording.program), counted(recording.ranks, "rank"));
    let mut lines = vec![
        format!("// A replay of one run of {program} on {ranks}, message by message."),
        String::new(),
        format!("program {} {{", identifier(&recording.program)),
    ];
    lines.extend(params(recording));
    for table in files {
        lines.extend([String::new(), format!("// {}", table.about)]);
        let column = |(name, _): &(&str, _)| format!("let {name} = column(\"{}\", \"{name}\");", file(table.name));
        lines.extend(table.columns.iter().map(column));
    }

    let mut add = |is_needed: bool, block: &str| lines.extend(block.lines().filter(|_| is_needed).map(String::from));
    add(
        true,
        &format!("\nfor step in 0..{} {{\nlet turn = step * p + rank;\ncompute before[turn] * 1 ns;", tables.steps()),
    );
    add(
        has("sends"),
        "if messages[step] > 0 {\noblivious superstep exchange {\nfor row in first[turn]..first[turn] + sends[turn] {",
    );
    add(has("pause"), "compute pause[row] * 1 ns;");
    add(has("sends"), "send bytes[row] * 1 B to peer[row];\n}\ncompute after[turn] * 1 ns;\n}\n}");
    let calls = collectives(tables, &has);
    add(has("of_all"), &format!("if of_all[step] > 0 {{\nlet row = of_all[step] - 1;\n{calls}\n}}"));
    let split = "split by joins[turn] {\nif group > 0 {\nlet row = group - 1;";
    add(has("of_some"), &format!("if of_some[step] > 0 {{\n{split}\n{calls}\n}}\n}}\n}}"));
    add(true, "}\n}");
    indented(&lines)
}

/// The declarations, and a statement that fails at any other values, since the tables would not follow them.
fn params(recording: &Recording) -> Vec<String> {
    let own = recording.params.iter().map(|(name, &value)| (name.as_str(), value)).filter(|&(name, _)| name != "p");
    let all: Vec<(&str, f64)> = std::iter::once(("p", f64::from(recording.ranks))).chain(own).collect();
    let conditions: Vec<String> = all.iter().map(|(name, value)| format!("{name} == {value}")).collect();
    // The error quotes these lines, which is how it gives the reason.
    let guard = [
        format!("compute if {} {{ 0 s }} else {{", conditions.join(" && ")),
        "-1 s // A replay holds for no other values. To change them, learn from several runs.".to_string(),
        "};".to_string(),
    ];
    all.iter().map(|(name, value)| format!("param {name} = {value};")).chain(guard).collect()
}

/// The statements for the collective in `row`.
fn collectives(tables: &Tables<'_>, has: &dyn Fn(&str) -> bool) -> String {
    let call = |&operation: &Operation| {
        let root = if operation.has_root() && has("root") { ", root = root[row]" } else { "" };
        let end = if has("beside") { " while { compute beside[turn] * 1 ns; }" } else { ";" };
        let statement = match operation {
            Operation::Barrier => "barrier;".to_string(),
            _ => format!("{} size[row] * 1 B{root}{end}", operation.name()),
        };
        if has("operation") {
            format!("if operation[row] == {} {{ {statement} }}", operation as usize)
        } else {
            statement
        }
    };
    tables.operations.iter().map(call).collect::<Vec<_>>().join("\n")
}

fn indented(lines: &[String]) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in lines {
        depth -= usize::from(line.starts_with('}'));
        text += &format!("{}{line}\n", "    ".repeat(if line.is_empty() { 0 } else { depth }));
        depth += usize::from(line.ends_with('{'));
    }
    text
}
