//! Splits the text of the IR into tokens.

use super::ParseError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a type, or the spelling of a name.
    Word,
    Number,
    /// A string, with its quotes.
    Text,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub line: usize,
}

const LONG_SYMBOLS: &[&str] = &["..=", "..", "->", "==", "!=", "<=", "<<", ">>"];

/// The tokens of a text, the last of which is its end.
pub fn tokenize(text: &str) -> Result<Vec<Token<'_>>, ParseError> {
    let mut tokens = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        let mut rest = text.trim_start();
        while !rest.is_empty() && !rest.starts_with("//") {
            let unclosed = || ParseError { line, message: "a quote is not closed".into() };
            let (kind, length) = first_token(rest).ok_or_else(unclosed)?;
            tokens.push(Token { kind, text: &rest[..length], line });
            rest = rest[length..].trim_start();
        }
    }
    tokens.push(Token { kind: Kind::End, text: "", line: text.lines().count() });
    Ok(tokens)
}

fn first_token(text: &str) -> Option<(Kind, usize)> {
    let word_end = |from: usize| {
        let length = text[from..].find(|next| !is_word_character(next) && next != '#');
        length.map_or(text.len(), |length| from + length)
    };
    let first = text.chars().next()?;
    Some(match first {
        '"' => (Kind::Text, quoted_length(text, first)?),
        '`' => (Kind::Word, word_end(quoted_length(text, first)?)),
        '0'..='9' => (Kind::Number, word_end(1)),
        _ if is_word_character(first) || first == '#' || first == '$' => (Kind::Word, word_end(1)),
        _ => {
            let long = LONG_SYMBOLS.iter().find(|symbol| text.starts_with(**symbol));
            (Kind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
        }
    })
}

pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\\') => _ = characters.next(),
            (at, character) if character == quote => return Some(at + 1),
            _ => {}
        }
    }
}

/// Undoes [`str::escape_debug`].
pub fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            plain.push(character);
            continue;
        }
        plain.extend(match characters.next() {
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('0') => Some('\0'),
            Some('u') => {
                let digits = characters.by_ref().skip(1).take_while(|&digit| digit != '}');
                u32::from_str_radix(&digits.collect::<String>(), 16).ok().and_then(char::from_u32)
            }
            other => other,
        });
    }
    plain
}
