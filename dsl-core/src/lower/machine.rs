//! Lowering a machine: its settings, checked against the table, with any values set from outside.

use super::threads::is_about_threads;
use super::types::{Kind, Type, Value};
use super::{Context, Lowering, declared_twice};
use crate::expr::{Input, Op};
use crate::graph::Param;
use crate::limits::LEVELS;
use crate::machine::{Accepts, Key, MachineSpec, Section, Setting, Settings};
use crate::syntax::{self, ast};
use crate::units::{self, Dimension};
use crate::{Assignment, Code, Diagnostic, Span};

struct MachineBuilder<'a, 's> {
    lowering: Lowering<'a, 's>,
    sections: Vec<Settings>,
    /// For each section, its frequency if plain arithmetic gives it, else NaN.
    hertz: Vec<f64>,
}

pub fn lower<'a>(
    mut lowering: Lowering<'a, '_>,
    machine: &'a ast::Machine,
    assignments: &'a [Assignment],
) -> MachineSpec {
    lowering.context = Context::Machine;
    let mut builder = MachineBuilder { lowering, sections: Vec::new(), hertz: Vec::new() };
    builder.add_section(Section::Top, None, machine.name.span);
    let mut waiting: Vec<&Assignment> = assignments.iter().filter(|set| set.machine_path().is_some()).collect();
    let mut lets = Vec::new();
    for item in &machine.items {
        if builder.lowering.is_exhausted() {
            break;
        }
        match item {
            ast::MachineItem::Let(binding) => {
                let at = waiting.iter().position(|set| set.machine_path() == Some(&binding.name.text));
                lets.push(builder.constant(binding, at.map(|at| waiting.remove(at))));
            }
            ast::MachineItem::Setting(binding) => builder.set(0, &binding.name, &binding.value, false),
            ast::MachineItem::Section { name, frequency, settings } => {
                builder.section(name, frequency.as_ref(), settings)
            }
        }
    }
    waiting.into_iter().for_each(|assignment| builder.assign(assignment));
    builder.lowering.keep_cores(&mut builder.sections[0]);
    MachineSpec { name: machine.name.text.clone(), exprs: builder.lowering.exprs, lets, sections: builder.sections }
}

impl<'a> MachineBuilder<'a, '_> {
    fn add_section(&mut self, section: Section, frequency: Option<Value>, span: Span) -> usize {
        self.sections.push(Settings { section, span, frequency: frequency.map(Value::operand), settings: Vec::new() });
        self.hertz.push(frequency.map_or(f64::NAN, |frequency| frequency.known));
        self.sections.len() - 1
    }

    fn constant(&mut self, binding: &'a ast::Binding, assigned: Option<&'a Assignment>) -> Param {
        let lowering = &mut self.lowering;
        let written = lowering.expr(&binding.value);
        let value =
            assigned.map_or(written, |set| lowering.replacement(&binding.name.text, written, &set.binding.value));
        let value = lowering.push(Op::Named, &[value], value.ty, value.span);
        lowering.scope.bind(&binding.name.text, value);
        let (name, kind) = (binding.name.text.clone(), lowering.value_kind(value.ty));
        Param { name, value: value.operand(), kind, replaced: assigned.map(|_| written.id) }
    }

    fn section_named(&mut self, name: &str, span: Span) -> Option<Section> {
        let section = Section::from_name(name).filter(|&section| section != Section::Top);
        if section.is_none() {
            let error = Diagnostic::error(Code::Machine, format!("a machine has no section `{name}`"));
            self.lowering.report(error.at(span).suggest(name, Section::ALL[1..].iter().map(|section| section.name())));
        }
        section
    }

    fn section(&mut self, name: &ast::Name, frequency: Option<&'a ast::Expr>, settings: &'a [ast::Binding]) {
        let Some(section) = self.section_named(&name.text, name.span) else { return };
        let frequency = frequency.map(|frequency| self.frequency(frequency));
        let mut earlier = self.sections.iter().filter(|earlier| earlier.section == section);
        match frequency {
            None if let Some(first) = earlier.next() => return self.lowering.report(declared_twice(name, first.span)),
            Some(_) if earlier.count() == LEVELS => {
                let error = Diagnostic::error(Code::Limit, format!("a machine has at most {LEVELS} levels"));
                return self.lowering.report(error.at(name.span));
            }
            _ => {}
        }
        let at = self.add_section(section, frequency, frequency.map_or(name.span, |level| name.span.to(level.span)));
        settings.iter().for_each(|setting| self.set(at, &setting.name, &setting.value, false));
    }

    fn frequency(&mut self, frequency: &'a ast::Expr) -> Value {
        let value = self.lowering.typed(frequency, Type::number(Dimension::FREQUENCY), "a level");
        self.check_dependence(value, Section::Top, None);
        value
    }

    fn set(&mut self, at: usize, name: &ast::Name, value: &'a ast::Expr, assigned: bool) {
        let section = self.sections[at].section;
        let word = if name.text == "threads" { Key::ThreadsPerRank.name() } else { &name.text };
        let Some(&(key, accepts)) = section.settings().iter().find(|(known, _)| known.name() == word) else {
            return self.lowering.report(unknown_setting(section, &name.text).at(name.span));
        };
        let wanted = match accepts {
            Accepts::Count | Accepts::Knee => Type::PLAIN,
            Accepts::Positive(dimension) | Accepts::NotNegative(dimension) => Type::number(dimension),
            Accepts::Truth => Type::TRUTH,
            Accepts::Algorithm => Type::of(Kind::Algorithm),
        };
        let operation = section.operation().filter(|_| accepts == Accepts::Algorithm);
        self.lowering.algorithms = operation.map_or(&[], |operation| operation.algorithms());
        self.lowering.is_in_knee = accepts == Accepts::Knee;
        let value = self.lowering.typed(value, wanted, &format!("`{}`", key.name()));
        (self.lowering.algorithms, self.lowering.is_in_knee) = (&[], false);
        self.check_dependence(value, section, Some(key));
        let new = Setting { key, accepts, value: value.operand(), assigned, replaced: None };
        let settings = &mut self.sections[at].settings;
        match settings.iter_mut().find(|earlier| earlier.key == key) {
            None => settings.push(new),
            Some(old) if assigned && !old.assigned => *old = Setting { replaced: Some(old.value.expr), ..new },
            Some(old) => self.lowering.report(declared_twice(name, old.value.span).help("remove one")),
        }
    }

    /// Refuses a value that uses a built-in name which has no meaning for this setting, or without one for a level.
    fn check_dependence(&mut self, value: Value, section: Section, key: Option<Key>) {
        let lowering = &mut self.lowering;
        let ancestry = lowering.exprs.ancestry([value.id], |_| true);
        let misused = ancestry.iter().find_map(|id| match lowering.exprs[*id].op {
            Op::Input(Input::Subject) => {
                Some(lowering.subjects[id]).filter(|&used| Some(used) != key.and_then(|key| section.subject(key)))
            }
            Op::Input(Input::NodesUsed) if section == Section::Top => Some("nodes_used"),
            Op::Input(Input::RanksPerNode) if key == Some(Key::RanksPerNode) => Some("ranks_per_node"),
            _ => None,
        });
        lowering.spend(ancestry.len(), value.span);
        if let Some(name) = misused {
            let help =
                "`rate` may use `node`, `bsp` may use `p`, a link or a collective `size`, and any section `nodes_used`";
            let setting = key.map_or("frequency", Key::name);
            let error = Diagnostic::error(Code::Machine, format!("`{setting}` cannot depend on `{name}`"));
            lowering.report(error.at(value.span).help(help));
        }
    }

    /// Applies `machine.SETTING`, `machine.SECTION.SETTING` or `machine.frequency.F.SETTING`.
    fn assign(&mut self, assignment: &'a Assignment) {
        let ast::Binding { name, value } = &assignment.binding;
        let path = assignment.machine_path().unwrap_or_default();
        let (place, setting) = path.rsplit_once('.').unwrap_or(("", path));
        let at = match place.split_once('.') {
            _ if place.is_empty() => Some(0),
            Some(("frequency", level)) => self.level_named(assignment, level.len(), setting.len()),
            None if place == "frequency" => self.level_named(assignment, 0, setting.len()),
            _ => self.section_named(place, name.span).map(|section| {
                let existing = self.sections.iter().position(|settings| settings.section == section);
                existing.unwrap_or_else(|| self.add_section(section, None, name.span))
            }),
        };
        if let Some(at) = at {
            self.set(at, &ast::Name { text: setting.to_string(), span: name.span }, value, true);
        }
    }

    /// The level whose frequency is written just before the last dot of the assignment's name.
    fn level_named(&mut self, assignment: &Assignment, length: usize, setting_length: usize) -> Option<usize> {
        let span = assignment.binding.name.span;
        let end = span.range().end - setting_length - 1;
        let parsed = assignment.source().and_then(|source| syntax::parse_expr(source, end - length, Some(end)).ok());
        let found = parsed.and_then(|level| match level.kind {
            ast::ExprKind::Number(hertz, Dimension::FREQUENCY) => {
                self.hertz.iter().position(|level| (level - hertz).abs() <= 1e-9 * hertz)
            }
            _ => None,
        });
        if found.is_none() {
            let example = self.hertz.iter().find(|hertz| !hertz.is_nan()).map(|&hertz| {
                let level = units::show(hertz, Dimension::FREQUENCY, 9).replace(' ', "");
                format!("name a level by its frequency, as in `machine.frequency.{level}.busy`")
            });
            let error = Diagnostic::error(Code::Machine, "the machine has no such level").at(span);
            self.lowering.report(Diagnostic { help: example, ..error });
        }
        found
    }
}

fn unknown_setting(section: Section, name: &str) -> Diagnostic {
    let names = |section: Section| section.settings().iter().map(|(key, _)| key.name());
    let error = Diagnostic::error(Code::Machine, format!("`{}` has no setting `{name}`", section.name()));
    match Section::ALL.iter().find(|&&other| names(other).any(|setting| setting == name)) {
        Some(Section::Top) => error.help("it stands directly inside `machine`"),
        Some(other) if section == Section::Top => {
            error.help(format!("it belongs in a section, such as `{}`", other.name()))
        }
        _ if is_about_threads(name) => error.help(
            "a node's cores are its `ranks_per_node` times its `threads_per_rank`, which stand directly inside `machine`",
        ),
        _ if name == "frequency" => {
            error.help("a level is a section: `frequency 2.4 GHz { busy = 200 W; idle = 80 W; }`")
        }
        _ => error.suggest(name, names(section)),
    }
}
