//! Maps the tab indices of a flow to the browser's tab ids.

use crate::browser::BrowserContext;

/// The browser's tab id for each tab index of the flow.
pub struct FlowTabs(Vec<usize>);

impl Default for FlowTabs {
    fn default() -> Self {
        FlowTabs(vec![0])
    }
}

impl FlowTabs {
    pub fn get_tab_count(&self) -> usize {
        self.0.len()
    }

    pub fn get_tab_id(&self, index: usize) -> Option<usize> {
        self.0.get(index).copied()
    }

    pub fn truncate(&mut self, tab_count: usize) {
        self.0.truncate(tab_count);
    }

    /// Assigns an index to each new tab of `context`, and returns their ids.
    pub fn register_new_tabs(&mut self, context: &BrowserContext) -> Vec<usize> {
        let newest = self.0.iter().copied().max().unwrap_or(0);
        let opened: Vec<_> =
            context.list_open_tabs().into_iter().filter(|tab| *tab > newest).collect();
        self.0.extend(&opened);
        opened
    }

    /// Returns the flow's indices of the open tabs, and the index of the current tab.
    pub fn get_indices(&self, context: &BrowserContext) -> (Vec<usize>, usize) {
        let open = context.list_open_tabs();
        let indices = (0..self.0.len()).filter(|index| open.contains(&self.0[*index]));
        (indices.collect(), self.0.iter().position(|tab| *tab == context.tab()).unwrap_or(0))
    }
}
