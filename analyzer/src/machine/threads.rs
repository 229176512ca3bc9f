//! Likely slips in how many threads a rank is given.

use superstep_core::graph::Program;
use superstep_core::machine::Key;
use superstep_core::{Code, Diagnostic, Remedy};

use super::Machine;

impl Machine<'_> {
    /// Warnings of parallel work without threads, of threads without such work, and of more threads than cores.
    pub(crate) fn doubts_about_threads(&self, program: &Program) -> Vec<Diagnostic> {
        let (spec, graph, threads) = (self.settings.spec(), &program.graph, self.threads_per_rank);
        let parallel = graph.nodes().find(|&node| graph[node].task.is_parallel());
        let Some(setting) = spec.sections[0].get(Key::ThreadsPerRank) else {
            let warning = |node| {
                Diagnostic::warning(Code::Machine, format!("a rank of `{}` has one thread", spec.name))
                    .label(graph[node].span, "so this runs serially")
                    .remedy(
                        "state `threads_per_rank` in the machine, or give `machine.threads_per_rank` with",
                        Remedy::SetParam,
                    )
            };
            return parallel.map(warning).into_iter().collect();
        };
        let mut warnings = Vec::new();
        if threads > 1 && setting.assigned && parallel.is_none() {
            let warning = Diagnostic::warning(Code::Value, "the program has nothing `parallel`");
            warnings.push(warning.label(setting.value.span, "so all but one of a rank's threads are idle"));
        }
        let [ranks, written_threads] =
            [Key::RanksPerNode, Key::ThreadsPerRank].map(|key| self.settings.written_count(key));
        let used = f64::from(self.placement.ranks_per_node()) * f64::from(threads);
        let cores = ranks.map(|ranks| ranks * written_threads.unwrap_or(1.0));
        if let Some(cores) = cores.filter(|&cores| threads > 1 && used > cores) {
            let message = format!("this puts {used} threads on a node, and `{}` is written for {cores}", spec.name);
            let help = "each is taken to have a core: to keep the node as it is, lower the threads or `ranks_per_node`";
            warnings.push(Diagnostic::warning(Code::Machine, message).at(setting.value.span).help(help));
        }
        warnings
    }
}
