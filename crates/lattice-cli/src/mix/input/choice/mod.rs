//! A voter's ballot as typed: names in order of preference, or those chosen.

mod paper;

use text_files::excerpt;
use tripwire_mixnet::ranked::{BallotStyle, Kind};

use self::paper::{BLANK, Paper, bare};
use super::folded;

/// One rank for each candidate of each contest. A vote is never guessed at: whatever could mean
/// something else is refused.
pub(in crate::mix) fn parse(text: &str, style: &BallotStyle) -> Result<Vec<u16>, String> {
    let mut papers: Vec<_> = style.contests.iter().map(Paper::new).collect();
    let titles = titles(style);
    let mut current = (papers.len() == 1).then_some(0);
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let at = |reason| format!("line {number}: {reason}");
        let is_name = current.is_some_and(|index: usize| papers[index].is_name(line));
        let title = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        match title {
            _ if !is_name && (bare(line).is_empty() || line.starts_with('#')) => {}
            Some(title) if !is_name => current = Some(find_contest(title, &titles).map_err(at)?),
            _ => {
                let unplaced = || at(format!("begin with {}", heading(style, 0)));
                papers[current.ok_or_else(unplaced)?].mark(line).map_err(at)?;
            }
        }
    }
    match papers.iter().enumerate().find_map(|(index, paper)| Some((index, paper.lack()?))) {
        Some(_) if papers.len() == 1 && style.contests[0].kind == Kind::Ranked => {
            Err(format!("it ranks nobody; to mean that, write {BLANK}"))
        }
        Some((index, lack)) => Err(format!("{} {lack}", heading(style, index))),
        None => Ok(papers.into_iter().flat_map(|paper| paper.ranks).collect()),
    }
}

/// The ballot with these ranks, in a form that [`parse`] reads.
pub(in crate::mix) fn spell(mut ranks: &[u16], style: &BallotStyle) -> String {
    let mut lines = Vec::new();
    for (index, contest) in style.contests.iter().enumerate() {
        let own = ranks.split_off(..contest.candidates.len()).unwrap_or_default();
        lines.extend((style.contests.len() > 1).then(|| heading(style, index)));
        let last = own.iter().copied().max().unwrap_or(0);
        lines.extend((last == 0).then(|| BLANK.to_owned()));
        for rank in 1..=last {
            let tied = contest.candidates.iter().zip(own).filter(|&(_, &theirs)| theirs == rank);
            let names: Vec<_> = tied.map(|(name, _)| name.as_str()).collect();
            lines.push(match contest.kind {
                Kind::Ranked => format!("{rank}. {}", names.join(" = ")),
                _ => names.join("\n"),
            });
        }
    }
    lines.join("\n")
}

pub(in crate::mix) fn heading(style: &BallotStyle, index: usize) -> String {
    let title = &style.contests[index].title;
    let is_clear = find_contest(title, &titles(style)) == Ok(index) && !title.is_empty();
    if is_clear { format!("[{title}]") } else { format!("[{}]", index + 1) }
}

fn titles(style: &BallotStyle) -> Vec<String> {
    style.contests.iter().map(|contest| folded(&contest.title)).collect()
}

fn find_contest(title: &str, titles: &[String]) -> Result<usize, String> {
    let (count, wanted) = (titles.len(), folded(title));
    let mut named = (0..count).filter(|&at| titles[at] == wanted);
    let number = title.trim().parse().ok().filter(|number| (1..=count).contains(number));
    match (named.next(), named.next(), number) {
        (_, _, Some(number)) => Ok(number - 1),
        (Some(index), None, _) => Ok(index),
        _ => Err(format!("{} is not the title or the number of one contest", excerpt(title))),
    }
}

#[cfg(test)]
mod tests {
    use tripwire_mixnet::ranked::Contest;

    use super::*;

    fn style(contests: usize) -> BallotStyle {
        let mut chair = Contest::new("Chair", ["Ada", "Lee, Bo", "Chloé", "1. FC > All"]);
        chair.ties = true;
        BallotStyle::new([chair, Contest::new("Levy", ["Yes", "No"])][..contests].to_vec())
    }

    #[test]
    fn every_spelling_gives_the_same_ranks() {
        for text in [
            "Chloé > Ada = Lee, Bo\n1. FC > All",
            "# mine\n\n CHLOE\u{301} ,,\n\"lee,  bo\"=ada\n,,\n1. fc > all",
            "[chair]\n1. Chloé\n2) Ada = Lee, Bo\n3. 1. FC > All",
        ] {
            assert_eq!(parse(text, &style(1)), Ok(vec![2, 2, 1, 3]), "{text:?}");
        }
        assert_eq!(parse("[2]\nNo\n[Chair]\nBlank", &style(2)), Ok(vec![0, 0, 0, 0, 0, 1]));
    }

    #[test]
    fn what_is_spelt_reads_back() {
        for ranks in [vec![2, 2, 1, 3, 0, 0], vec![0, 0, 0, 0, 2, 1]] {
            assert_eq!(parse(&spell(&ranks, &style(2)), &style(2)), Ok(ranks));
        }
    }

    fn questions() -> BallotStyle {
        let mut board = Contest::new("Board", ["Ada", "Lee, Bo", "Lee", "Bo", "1. FC > All", "Di"]);
        (board.kind, board.withdrawn) = (Kind::Choose { min: 2, max: 3 }, vec![5]);
        let mut levy = Contest::new("Levy", ["Yes", "No"]);
        levy.kind = Kind::YesNo;
        BallotStyle::new(vec![board, levy])
    }

    #[test]
    fn chosen_names_stand_one_a_line_or_between_commas() {
        for board in [
            "Lee, Bo\nAda\n1. FC > All",
            "ada,1. fc > all,,\n\"Lee, Bo\"",
            "Ada; 1. FC > All\nlee, bo",
        ] {
            let ranks = parse(&format!("[Board]\n{board}\n[Levy]\nno"), &questions());
            assert_eq!(ranks, Ok(vec![1, 1, 0, 0, 1, 0, 0, 1]), "{board:?}");
        }
    }

    #[test]
    fn a_doubtful_choice_is_refused() {
        for (board, levy, reason) in [
            ("Ada", "yes", "[Board] needs at least 2 names, not 1"),
            ("Ada, Bo\nLee\nLee, Bo", "yes", "line 4: `Lee, Bo` is one too many; choose at most 3"),
            ("Ada, ADA", "yes", "line 2: `ADA` is chosen twice"),
            ("Ada, Lee,Bo", "yes", "line 2: put `Lee, Bo` on a line of its own"),
            ("Ada, Di", "yes", "line 2: `Di` has withdrawn"),
            ("Ada > Bo", "yes", "line 2: this contest is not ranked"),
            ("1. Ada\n2. Bo", "yes", "line 2: this contest is not ranked"),
            ("Ada, Bo\nblank", "yes", "line 3: blank must stand alone"),
            ("blank", "", "[Levy] needs one of `Yes`, `No`, or the word blank"),
            ("blank", "yes\nno", "line 5: `no` is one too many"),
            ("blank", "aye", "line 4: `aye` is not an answer; they are `Yes`, `No`, or blank"),
        ] {
            let error = parse(&format!("[1]\n{board}\n[2]\n{levy}"), &questions()).unwrap_err();
            assert!(error.starts_with(reason), "{board:?}, {levy:?}: {error}");
        }
    }

    /// So no typed ballot is spoilt, and every valid one without a withdrawn name can be typed.
    #[test]
    fn a_choice_reads_back_just_if_the_mix_net_takes_it() {
        let style = questions();
        let all = (0..256).map(|marks: u16| Vec::from_iter((0..8).map(|bit| marks >> bit & 1)));
        for ranks in all.filter(|ranks| ranks[5] == 0) {
            let is_valid = style.encode(&ranks, style.encoded_len()).is_ok();
            assert_eq!(parse(&spell(&ranks, &style), &style).ok(), is_valid.then_some(ranks));
        }
    }

    #[test]
    fn a_doubtful_ballot_is_refused() {
        for (contests, text, reason) in [
            (1, "\n", "it ranks nobody"),
            (1, "Ada\nAdda", "line 2: `Adda` is not a candidate; they are `Ada`"),
            (1, "Ada, Chloé", "line 1: `Ada, Chloé` is not a candidate"),
            (1, "Ada > ada", "line 1: `ada` is ranked twice"),
            (1, "2. Ada\n1. Chloé", "line 1: this is numbered 2"),
            (1, "Ada\nblank", "line 2: blank must stand alone"),
            (1, "blank\nAda", "line 2: blank must stand alone"),
            (2, "Ada", "line 1: begin with [Chair]"),
            (2, "[Chair]\nAda", "[Levy] needs names"),
            (2, "[Levy]\nYes = No", "line 2: this contest allows no ties"),
            (2, "[Tax]", "line 1: `Tax` is not the title"),
        ] {
            let error = parse(text, &style(contests)).unwrap_err();
            assert!(error.starts_with(reason), "{text:?}: {error}");
        }
    }
}
