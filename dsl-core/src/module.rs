//! A file with all that it uses, checked.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use crate::graph::Program;
use crate::loader::{LoadedFile, Loader, NoFiles, unreadable};
use crate::lower::Declarations;
use crate::machine::MachineSpec;
use crate::syntax::{self, ast};
use crate::{Assignment, Code, Diagnostic, Source, Sources, Span, limits, lower, name_list};

/// `machine = ...;`
#[derive(Debug)]
struct Choice {
    name: ast::Name,
    /// A place in the file that it names, once that is read.
    file: Option<Span>,
}

/// A file and the files that it uses, with every name, dimension and alignment in them checked.
#[derive(Debug, Default)]
pub struct Module {
    declared: Declarations,
    root: Option<Span>,
    /// That of the nearest file that has one.
    choice: Option<Choice>,
}

impl Module {
    /// Parses and checks `root` and all that it uses.
    ///
    /// # Errors
    /// What is wrong, with the texts that it points into.
    pub fn load(root: LoadedFile, loader: &dyn Loader) -> Result<Module, (Vec<Diagnostic>, Sources)> {
        let mut module = Module { root: Some(root.source.span(0..0)), ..Module::default() };
        let mut errors = module.read_all(root, loader);
        // What a syntax error left out would be reported again as missing.
        if errors.is_empty() {
            errors = lower::check(&module.declared);
            errors.extend(module.check_choice());
        }
        errors.truncate(limits::ERRORS);
        if errors.is_empty() { Ok(module) } else { Err((errors, module.declared.sources)) }
    }

    fn read_all(&mut self, root: LoadedFile, loader: &dyn Loader) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        let mut bytes = root.source.text().len();
        let too_large =
            || Diagnostic::error(Code::Limit, format!("the model is larger than {} MiB", limits::SOURCE_BYTES >> 20));
        if bytes > limits::SOURCE_BYTES {
            return vec![too_large()];
        }
        let mut identities = HashMap::from([(root.identity, root.source.span(0..0))]);
        let mut waiting = VecDeque::from([root.source]);
        let terms = Cell::new(0);
        while let Some(source) = waiting.pop_front() {
            self.declared.sources.add(&source);
            let (items, syntax_errors) = syntax::parse_file(&source, &terms);
            errors.extend(syntax_errors);
            let mut paths = HashSet::new();
            let mut choices = items
                .iter()
                .filter_map(|item| if let ast::Item::Choice { name, .. } = item { Some(name) } else { None });
            if let Some((first, second)) = choices.next().zip(choices.next()) {
                errors
                    .push(lower::declared_twice(&ast::Name { text: "machine".into(), span: second.span }, first.span));
            }
            for item in items {
                if errors.len() >= limits::ERRORS || bytes > limits::SOURCE_BYTES {
                    return errors;
                }
                let is_choice = matches!(item, ast::Item::Choice { .. });
                let Some(path) =
                    self.declare(item, &mut errors).filter(|path| paths.insert(path.text.clone()) || is_choice)
                else {
                    continue;
                };
                let file = match loader.load(source.name(), &path.text) {
                    Ok(file) => file,
                    Err(why) => {
                        errors.push(unreadable(&path.text, &why).at(path.span));
                        continue;
                    }
                };
                let start = *identities.entry(file.identity).or_insert_with(|| {
                    bytes += file.source.text().len();
                    waiting.push_back(file.source.clone());
                    file.source.span(0..0)
                });
                if bytes > limits::SOURCE_BYTES {
                    errors.push(too_large().at(path.span));
                    return errors;
                }
                if let Some(choice) = self.choice.as_mut().filter(|choice| choice.name.span == path.span) {
                    choice.file = Some(start);
                }
            }
        }
        errors
    }

    /// Adds an item, or gives the path that it uses.
    fn declare(&mut self, item: ast::Item, errors: &mut Vec<Diagnostic>) -> Option<ast::Name> {
        fn insert<T>(all: &mut BTreeMap<String, T>, new: T, name: fn(&T) -> &ast::Name) -> Option<Diagnostic> {
            match all.get(&name(&new).text) {
                Some(first) => Some(lower::declared_twice(name(&new), name(first).span)),
                None => all.insert(name(&new).text.clone(), new).and(None),
            }
        }
        errors.extend(match item {
            ast::Item::Use(path) => return Some(path),
            ast::Item::Choice { name, is_file } => {
                self.choice.get_or_insert(Choice { name: name.clone(), file: None });
                return is_file.then_some(name);
            }
            ast::Item::Function(function) => insert(&mut self.declared.functions, function, |function| &function.name),
            ast::Item::Phase(phase) => insert(&mut self.declared.phases, phase, |phase| &phase.name),
            ast::Item::Program(program) => insert(&mut self.declared.programs, program, |program| &program.name),
            ast::Item::Machine(machine) => insert(&mut self.declared.machines, machine, |machine| &machine.name),
        });
        None
    }

    /// The texts that were read.
    pub fn sources(&self) -> &Sources {
        &self.declared.sources
    }

    /// The first file.
    pub fn root_source(&self) -> Option<&Source> {
        self.declared.sources.of(self.root?)
    }

    /// The name of the first file.
    pub fn name(&self) -> &str {
        self.root_source().map_or("", Source::name)
    }

    /// The name of every program.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.declared.programs.keys().map(String::as_str)
    }

    /// The name of every machine.
    pub fn machines(&self) -> impl Iterator<Item = &str> {
        self.declared.machines.keys().map(String::as_str)
    }

    /// The programs of the first file.
    pub fn own_programs(&self) -> Vec<&str> {
        self.own_names(self.declared.programs.values().map(|program| &program.name))
    }

    /// The machines of the first file.
    pub fn own_machines(&self) -> Vec<&str> {
        self.own_names(self.declared.machines.values().map(|machine| &machine.name))
    }

    fn own_names<'m>(&self, names: impl Iterator<Item = &'m ast::Name>) -> Vec<&'m str> {
        names.filter(|name| self.is_own(name.span)).map(|name| &*name.text).collect()
    }

    fn is_own(&self, span: Span) -> bool {
        self.root.is_some_and(|root| root.shares_source(span))
    }

    /// The program that is meant where none is named.
    ///
    /// # Errors
    /// There is none, or there are several.
    pub fn only_program(&self) -> Result<&str, Diagnostic> {
        match self.default_programs()[..] {
            [name] => Ok(name),
            ref others => Err(not_one_program(self.name(), others)),
        }
    }

    /// Where the `fn` of this name is declared, if there is one.
    pub fn function_declared_at(&self, name: &str) -> Option<Span> {
        self.declared.functions.get(name).map(|function| function.name.span)
    }

    /// The programs to choose from when none is named: the first file's own, or else those that it uses.
    pub fn default_programs(&self) -> Vec<&str> {
        Some(self.own_programs()).filter(|own| !own.is_empty()).unwrap_or_else(|| self.programs().collect())
    }

    /// The machines to choose from when none is named, as for [`Module::default_programs`].
    /// A `machine = ...;` comes before them, and leaves none if it names a built-in one.
    pub fn default_machines(&self) -> Vec<&str> {
        let Some(choice) = self.choice() else {
            return Some(self.own_machines())
                .filter(|own| !own.is_empty())
                .unwrap_or_else(|| self.machines().collect());
        };
        let names = self.declared.machines.values().map(|machine| &machine.name);
        let is_chosen =
            |name: &&ast::Name| choice.file.map_or(name.text == choice.name.text, |file| file.shares_source(name.span));
        names.filter(is_chosen).map(|name| name.text.as_str()).collect()
    }

    /// The error for a run that names no machine, if the module has several and chooses none.
    pub fn undecided_machine(&self) -> Option<Diagnostic> {
        let machines = Some(self.default_machines()).filter(|machines| machines.len() > 1)?;
        let message = format!("the model has several machines: {}", name_list(machines.iter().copied()));
        let lead = format!("name one in it, as in `machine = {};`, or choose it with", machines[0]);
        Some(Diagnostic::error(Code::Name, message).remedy(lead, crate::Remedy::ChooseMachine))
    }

    /// The name after `machine =`, where the module has no such machine.
    pub fn builtin_machine(&self) -> Option<(&str, Span)> {
        let choice = self
            .choice()
            .filter(|choice| choice.file.is_none() && !self.declared.machines.contains_key(&choice.name.text))?;
        Some((&choice.name.text, choice.name.span))
    }

    /// The choice of a file that is used gives way to the first file's own machines.
    fn choice(&self) -> Option<&Choice> {
        self.choice.as_ref().filter(|choice| self.is_own(choice.name.span) || self.own_machines().is_empty())
    }

    fn check_choice(&self) -> Option<Diagnostic> {
        let choice = self.choice().filter(|choice| choice.file.is_some() && self.default_machines().len() != 1)?;
        let message =
            format!("`{}` has {} machines of its own, and not one", choice.name.text, self.default_machines().len());
        Some(
            Diagnostic::error(Code::Name, message)
                .at(choice.name.span)
                .help("`use` the file, and write `machine = NAME;`"),
        )
    }

    /// What is wrong with a text's syntax alone.
    pub fn check_syntax(source: &Source) -> Vec<Diagnostic> {
        syntax::parse_file(source, &Cell::new(0)).1
    }

    /// Builds the graph of a program, with any warnings. Assignments to the machine are passed over.
    ///
    /// # Errors
    /// There is no such program, an assignment does not fit it, or a `column` cannot be read.
    pub fn program(
        &self,
        name: &str,
        assignments: &[Assignment],
        loader: &dyn Loader,
    ) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
        let program =
            self.declared.programs.get(name).ok_or_else(|| vec![self.lacks("program", name, self.programs())])?;
        lower::program(&self.declared, program, assignments, loader)
    }

    /// Builds a machine. Assignments to a program are passed over.
    ///
    /// # Errors
    /// There is no such machine, an assignment does not fit it, or a `column` cannot be read.
    pub fn machine(
        &self,
        name: &str,
        assignments: &[Assignment],
        loader: &dyn Loader,
    ) -> Result<MachineSpec, Vec<Diagnostic>> {
        let machine =
            self.declared.machines.get(name).ok_or_else(|| vec![self.lacks("machine", name, self.machines())])?;
        lower::machine(&self.declared, machine, assignments, loader)
    }

    /// The error for a program or machine that is not there.
    pub fn lacks<'a>(&self, kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Diagnostic {
        Diagnostic::error(Code::Name, format!("{} has no {kind} `{name}`", self.name())).suggest(name, known)
    }
}

/// The error for a file that has no program, or several.
pub fn not_one_program(file: &str, programs: &[&str]) -> Diagnostic {
    match programs {
        [] => {
            Diagnostic::error(Code::Name, format!("{file} has no program")).help("write one as `program NAME { ... }`")
        }
        several => {
            let message = format!("{file} has several programs: {}", name_list(several.iter().copied()));
            Diagnostic::error(Code::Name, message).remedy("choose one with", crate::Remedy::ChooseProgram)
        }
    }
}

/// The value of an expression that has no names, given some `fn`s, if lowering alone can work it out.
/// It is for a Rust `const`, so it is rounded as the compiler rounds it.
pub fn constant(functions: &str, text: &str) -> Option<f64> {
    let file = LoadedFile { source: Source::new("", functions), identity: String::new() };
    let module = Module::load(file, &NoFiles).ok()?;
    lower::constant(&module.declared, &syntax::parse_expr(&Source::new("", text), 0, None).ok()?)
}
