//! Removes the steps that a failure does not depend on.

use std::time::Instant;

/// Shrinks `parts` until `deadline`, always keeping the last one. `attempt` replays a subsequence
/// and returns its reproduction, if it fails too. Returns the reproduction of the shortest
/// subsequence, which is `reproduction` if no part can be removed.
pub async fn shrink_parts<P: Clone, R>(
    mut parts: Vec<P>,
    mut reproduction: R,
    deadline: Instant,
    attempt: impl AsyncFn(&[P]) -> Option<R>,
) -> R {
    // Removes halves, then quarters, and so on down to single steps.
    let mut size = parts.len() - 1;
    while size > 0 {
        let mut start = 0;
        while start < parts.len() - 1 && Instant::now() < deadline {
            let mut reduced_parts = parts.clone();
            reduced_parts.drain(start..(start + size).min(parts.len() - 1));
            match attempt(&reduced_parts).await {
                Some(shorter) => (parts, reproduction) = (reduced_parts, shorter),
                None => start += size,
            }
        }
        size /= 2;
    }
    reproduction
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures_util::FutureExt;

    use super::*;

    fn shrink_numbers(timeout: Duration) -> Vec<u8> {
        let parts: Vec<u8> = (0..8).collect();
        let attempt =
            async |parts: &[u8]| (parts.contains(&2) && parts.contains(&5)).then(|| parts.to_vec());
        shrink_parts(parts.clone(), parts, Instant::now() + timeout, attempt)
            .now_or_never()
            .unwrap()
    }

    #[test]
    fn keeps_required_parts_and_last_part() {
        assert_eq!(shrink_numbers(Duration::from_secs(60)), [2, 5, 7]);
    }

    #[test]
    fn removes_nothing_after_deadline() {
        assert_eq!(shrink_numbers(Duration::ZERO).len(), 8);
    }
}
