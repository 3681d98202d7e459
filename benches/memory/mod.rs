//! The memory of this process, where Linux tells it.

/// A field of `/proc/self/status` in bytes, or NaN: `VmRSS` is resident now, and `VmHWM` is the peak.
pub fn bytes(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = |line: &str| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse().ok();
    status.lines().find_map(kilobytes).unwrap_or(f64::NAN) * 1024.0
}

/// Sets the peak to what is resident now, and returns that.
#[allow(dead_code, reason = "not every benchmark uses it")]
pub fn reset_peak() -> f64 {
    std::fs::write("/proc/self/clear_refs", "5").map_or(f64::NAN, |()| bytes("VmRSS"))
}
