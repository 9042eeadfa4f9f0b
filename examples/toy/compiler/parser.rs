//! Reads tokens into a tree, by recursive descent.
//!
//! ```text
//! program   = { "fn" NAME function | statement }
//! function  = "(" NAME ":" type, ... ")" "->" type block
//! type      = "int" | "bool" | "list" | "fn" "(" type, ... ")" "->" type
//! block     = "{" { statement } expr "}"
//! statement = "let" NAME "=" expr ";" | "print" expr ";"
//! expr      = expr OPERATOR expr | "-" expr | expr "(" expr, ... ")" | "(" expr ")" | block
//!           | NUMBER | "true" | "false" | NAME | "[" expr, ... "]" | "fn" function
//!           | "if" expr block "else" expr
//!           | "match" expr "{" "[" "]" "=>" expr "," NAME "::" NAME "=>" expr [ "," ] "}"
//! ```

use super::lexer::{Class, Token, tokenize};
use super::syntax::{
    Error, Expr, Function, Kind, Operator, Place, Program, Result, Signature, Statement, Ty,
};

/// The parser and the lowering both recurse on the tree, so its depth has a limit.
const MAX_DEPTH: usize = 100;

/// Each with how tightly it binds.
const OPERATORS: [(&str, Operator, u8); 12] = [
    ("==", Operator::Equal, 1),
    ("!=", Operator::NotEqual, 1),
    ("<", Operator::Less, 1),
    ("<=", Operator::LessOrEqual, 1),
    (">", Operator::Greater, 1),
    (">=", Operator::GreaterOrEqual, 1),
    ("::", Operator::Prepend, 2),
    ("+", Operator::Add, 3),
    ("-", Operator::Subtract, 3),
    ("*", Operator::Multiply, 4),
    ("/", Operator::Divide, 4),
    ("%", Operator::Remainder, 4),
];
const NEGATION: u8 = 5;

pub fn parse(source: &str) -> Result<Program<'_>> {
    let mut parser = Parser { tokens: tokenize(source)?, position: 0, depth: 0 };
    let mut program = Program { functions: Vec::new(), statements: Vec::new() };
    while parser.peek().class != Class::End {
        if parser.eat("fn") {
            let place = parser.peek().place;
            program.functions.push((parser.name()?, parser.function(place)?));
        } else {
            let statement = parser.statement()?;
            program.statements.push(statement.ok_or_else(|| parser.expected("`fn`, `let` or `print`"))?);
        }
    }
    Ok(program)
}

struct Parser<'s> {
    tokens: Vec<Token<'s>>,
    position: usize,
    depth: usize,
}

impl<'s> Parser<'s> {
    fn peek(&self) -> Token<'s> {
        self.tokens[self.position]
    }

    fn take(&mut self) -> &'s str {
        self.position += 1;
        self.tokens[self.position - 1].text
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        self.position += usize::from(is_next);
        is_next
    }

    fn expected(&self, what: &str) -> Error {
        let Token { class, text, place } = self.peek();
        let found = if class == Class::End { "the end of the file".into() } else { format!("`{text}`") };
        place.error(format!("expected {what}, found {found}"))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self) -> Result<&'s str> {
        if self.peek().class == Class::Name { Ok(self.take()) } else { Err(self.expected("a name")) }
    }

    /// Items between commas, up to and with `close`.
    fn list<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.peek().place.error(format!("this is nested more than {MAX_DEPTH} levels deep")));
        }
        Ok(())
    }

    fn ty(&mut self) -> Result<Ty> {
        for (word, ty) in [("int", Ty::Int), ("bool", Ty::Bool), ("list", Ty::List)] {
            if self.eat(word) {
                return Ok(ty);
            }
        }
        if !self.eat("fn") {
            return Err(self.expected("a type"));
        }
        self.descend()?;
        self.expect("(")?;
        let params = self.list(")", Self::ty)?;
        self.expect("->")?;
        let result = self.ty()?;
        self.depth -= 1;
        Ok(Ty::Fn(Box::new(Signature { params, result })))
    }

    fn function(&mut self, place: Place) -> Result<Function<'s>> {
        self.expect("(")?;
        let typed_names = self.list(")", |parser| {
            let name = parser.name()?;
            parser.expect(":")?;
            Ok((name, parser.ty()?))
        })?;
        let (params, types): (Vec<_>, _) = typed_names.into_iter().unzip();
        self.expect("->")?;
        let signature = Signature { params: types, result: self.ty()? };
        let (start, body) = (self.position, self.block()?);
        let names = self.tokens[start..self.position].iter().filter(|token| token.class == Class::Name);
        let mut mentions: Vec<_> =
            names.map(|token| token.text).filter(|name| !params.contains(name)).collect();
        mentions.sort_unstable();
        mentions.dedup();
        Ok(Function { place, params, signature, body, mentions })
    }

    fn statement(&mut self) -> Result<Option<Statement<'s>>> {
        let statement = if self.eat("let") {
            let name = self.name()?;
            self.expect("=")?;
            Statement::Let(name, self.expr()?)
        } else if self.eat("print") {
            Statement::Print(self.expr()?)
        } else {
            return Ok(None);
        };
        self.expect(";")?;
        Ok(Some(statement))
    }

    fn block(&mut self) -> Result<Expr<'s>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while let Some(statement) = self.statement()? {
            statements.push(statement);
        }
        let result = self.expr()?;
        self.expect("}")?;
        Ok(Expr { place: result.place, kind: Box::new(Kind::Block(statements, result)) })
    }

    fn expr(&mut self) -> Result<Expr<'s>> {
        self.operation(0)
    }

    /// An expression whose operators bind at least this tightly.
    fn operation(&mut self, least: u8) -> Result<Expr<'s>> {
        let (depth, place) = (self.depth, self.peek().place);
        self.descend()?;
        let mut left = Expr { place, kind: Box::new(self.operand()?) };
        loop {
            let next =
                OPERATORS.into_iter().find(|&(text, _, power)| text == self.peek().text && power >= least);
            let kind = if let Some((_, operator, power)) = next {
                self.take();
                // Only `::` groups to the right.
                Kind::Binary(operator, left, self.operation(power + u8::from(operator != Operator::Prepend))?)
            } else if self.eat("(") {
                Kind::Call(left, self.list(")", Self::expr)?)
            } else {
                self.depth = depth;
                return Ok(left);
            };
            self.descend()?;
            left = Expr { place, kind: Box::new(kind) };
        }
    }

    fn operand(&mut self) -> Result<Kind<'s>> {
        let Token { class, text, place } = self.peek();
        Ok(match class {
            Class::Number => {
                Kind::Int(self.take().parse().map_err(|_| place.error("this number is too large"))?)
            }
            Class::Name => Kind::Name(self.take()),
            _ if text == "{" => *self.block()?.kind,
            _ if self.eat("true") || self.eat("false") => Kind::Bool(text == "true"),
            _ if self.eat("[") => Kind::List(self.list("]", Self::expr)?),
            _ if self.eat("fn") => Kind::Lambda(self.function(place)?),
            _ if self.eat("match") => self.match_arms()?,
            _ if self.eat("-") => {
                let zero = Expr { place, kind: Box::new(Kind::Int(0)) };
                Kind::Binary(Operator::Subtract, zero, self.operation(NEGATION)?)
            }
            _ if self.eat("(") => {
                let inner = self.expr()?;
                self.expect(")")?;
                *inner.kind
            }
            _ if self.eat("if") => {
                let (condition, then) = (self.expr()?, self.block()?);
                self.expect("else")?;
                let otherwise = if self.peek().text == "{" { self.block()? } else { self.expr()? };
                Kind::If { condition, then, otherwise }
            }
            _ => return Err(self.expected("an expression")),
        })
    }

    fn match_arms(&mut self) -> Result<Kind<'s>> {
        let list = self.expr()?;
        ["{", "[", "]", "=>"].into_iter().try_for_each(|text| self.expect(text))?;
        let empty = self.expr()?;
        self.expect(",")?;
        let head = self.name()?;
        self.expect("::")?;
        let tail = self.name()?;
        self.expect("=>")?;
        let otherwise = self.expr()?;
        self.eat(",");
        self.expect("}")?;
        Ok(Kind::Match { list, empty, head, tail, otherwise })
    }
}
