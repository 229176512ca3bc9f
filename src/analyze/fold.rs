//! Fewer rows, for a program with many phases inside each other.

use super::Report;

impl Report {
    /// Keeps so many levels of [`Report::phases`], and at least one. Gives the number of rows that it has left out,
    /// whose figures are in those that hold them.
    pub fn fold(&mut self, levels: usize) -> usize {
        let all = std::mem::take(&mut self.phases);
        // For each row its new index, or that of the row into which it is folded.
        let mut places: Vec<usize> = Vec::with_capacity(all.len());
        for mut phase in all {
            phase.parent = phase.parent.map(|parent| places[parent]);
            match phase.parent.filter(|_| phase.depth >= levels) {
                Some(holder) => places.push(holder),
                None => {
                    places.push(self.phases.len());
                    self.phases.push(phase);
                }
            }
        }
        for step in self.critical_path.iter_mut().flatten() {
            step.phase = places[step.phase];
            let holder = &self.phases[step.phase];
            (step.name, step.line) = (holder.name.clone(), holder.line);
        }
        if let Some(bottleneck) = &mut self.bottleneck {
            bottleneck.phase = bottleneck.phase.map(|phase| places[phase]);
        }
        places.len() - self.phases.len()
    }
}
