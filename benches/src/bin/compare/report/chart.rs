//! A bar for each ratio to a peer, on a logarithmic scale, with a mark at its target.

use super::targets::Ratio;

const LABELS: f64 = 620.0;
const DECADE: f64 = 110.0;
const DECADES: i32 = 3;
const ROW: f64 = 20.0;
const TOP: f64 = 46.0;

pub fn draw(ratios: &[Ratio]) -> String {
    let ratios: Vec<_> = ratios.iter().filter(|ratio| !ratio.is_ceiling).collect();
    let x = |ratio: f64| LABELS + DECADE * ratio.log10().clamp(0.0, DECADES.into());
    let (width, height) = (x(f64::MAX) + 60.0, TOP + ROW * ratios.len() as f64 + 8.0);
    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11">"#),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="8" y="18" font-size="13">The peer's cost as a multiple of liveconf's. A black mark is the target; an orange bar misses it.</text>"#.into(),
    ];
    for power in (0..=DECADES).map(|decade| 10f64.powi(decade)) {
        let (at, top) = (x(power), TOP - 4.0);
        parts.push(format!(r##"<path d="M{at} {top}V{height}" stroke="#ddd"/>"##));
        parts.push(format!(
            r#"<text x="{at}" y="{}" text-anchor="middle">{power}x</text>"#,
            top - 4.0
        ));
    }
    for (row, ratio) in ratios.iter().enumerate() {
        let (y, end, mark) = (TOP + ROW * row as f64, x(ratio.measured), x(ratio.target));
        let label = ratio.label.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
        let colour = if ratio.is_met() { "#3b7dd8" } else { "#e8871e" };
        parts.extend([
            format!(
                r#"<text x="{}" y="{}" text-anchor="end">{label}</text>"#,
                LABELS - 8.0,
                y + 11.0
            ),
            format!(
                r#"<rect x="{LABELS}" y="{y}" width="{:.1}" height="14" fill="{colour}"/>"#,
                end - LABELS
            ),
            format!(r#"<path d="M{mark:.1} {}v18" stroke="black" stroke-width="2"/>"#, y - 2.0),
            format!(
                r#"<text x="{:.1}" y="{}">{}x</text>"#,
                end.max(mark) + 5.0,
                y + 11.0,
                ratio.measured
            ),
        ]);
    }
    parts.join("\n") + "\n</svg>\n"
}
