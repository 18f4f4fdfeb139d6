// Twin of order_book.lam: an exchange's matching engine. Go has no ordered map, so levels lie in a sorted slice.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

type side int

const (
	buy side = iota
	sell
)

type action int

const (
	place action = iota
	cancel
	reduce
)

// Prices are in cents. An order without a limit takes any price, and never rests in the book.
type message struct {
	action          action
	id              int
	account, symbol string
	side            side
	quantity, limit int
	limited         bool
}

type account struct {
	name                 string
	orders, trades, cash int
	positions            map[string]int
}

type order struct {
	id        int
	owner     *account
	remaining int
	level     *level
}

// A level holds the orders at one price, oldest first. A cancelled one stays in the queue, with nothing remaining.
type level struct {
	ladder        *ladder
	price, volume int
	queue         []*order
}

// A ladder is one side of a book. Its best level is the last.
type ladder struct {
	side   side
	levels []*level
}

type book struct {
	symbol     string
	bids, asks ladder
	lastPrice  int
}

type trade struct {
	book            *book
	buyer, seller   *account
	quantity, price int
}

type exchange struct {
	books                         map[string]*book
	accounts                      map[string]*account
	live                          map[int]*order
	trades                        []trade
	cancelled, tooLate, malformed int
}

// The messages of a day

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

func generate(messages, accounts, symbols int) string {
	var text strings.Builder
	prices := make([]int, symbols)
	for i := range prices {
		prices[i] = 5000 + random(20000)
	}
	for id := 1; id <= messages; id++ {
		switch kind := random(100); {
		case kind < 22:
			fmt.Fprintf(&text, "CANCEL %d\n", id-random(min(id, 5000)))
		case kind < 28:
			fmt.Fprintf(&text, "REDUCE %d %d\n", id-random(min(id, 5000)), 1+random(200))
		default:
			account, symbol, quantity := random(accounts), random(1+random(symbols)), 1+random(500)
			side, sign := "SELL", 1
			if random(2) == 0 {
				side, sign = "BUY", -1
			}
			prices[symbol] = max(1000, prices[symbol]+random(3)-1)
			price := prices[symbol] + sign*(random(1+random(400))-15)
			fmt.Fprintf(&text, "%s %d trader-%d SYM%d %d ", side, id, account, symbol, quantity)
			if kind < 34 {
				text.WriteString("MARKET\n")
			} else if random(500) == 0 {
				text.WriteString("n/a\n")
			} else {
				fmt.Fprintf(&text, "%d.%02d\n", price/100, price%100)
			}
		}
	}
	return text.String()
}

// Parsing

var errMalformed = errors.New("malformed message")

func parsePrice(text string) (int, error) {
	before, after, _ := strings.Cut(text, ".")
	whole, wholeErr := strconv.Atoi(before)
	cents, centsErr := strconv.Atoi(after)
	return whole*100 + cents, errors.Join(wholeErr, centsErr)
}

func parse(line string) (m message, err error) {
	fields := strings.Split(line, " ")
	switch {
	case len(fields) == 2 && fields[0] == "CANCEL":
		m.action = cancel
	case len(fields) == 3 && fields[0] == "REDUCE":
		m.action = reduce
		m.quantity, err = strconv.Atoi(fields[2])
	case len(fields) == 6 && (fields[0] == "BUY" || fields[0] == "SELL"):
		m = message{action: place, account: fields[2], symbol: fields[3], limited: fields[5] != "MARKET"}
		if fields[0] == "SELL" {
			m.side = sell
		}
		m.quantity, err = strconv.Atoi(fields[4])
		if err == nil && m.limited {
			m.limit, err = parsePrice(fields[5])
		}
	default:
		err = errMalformed
	}
	if err == nil {
		m.id, err = strconv.Atoi(fields[1])
	}
	return m, err
}

// Matching

// rank is lower, the better a price is among those of its side.
func (l *ladder) rank(price int) int {
	if l.side == buy {
		return -price
	}
	return price
}

func (l *ladder) search(price int) (index int, found bool) {
	return slices.BinarySearchFunc(l.levels, l.rank(price), func(at *level, rank int) int {
		return cmp.Compare(rank, l.rank(at.price))
	})
}

func (l *ladder) levelAt(price int) *level {
	index, found := l.search(price)
	if !found {
		l.levels = slices.Insert(l.levels, index, &level{ladder: l, price: price})
	}
	return l.levels[index]
}

// shrink takes some quantity off a resting order, and drops the order and its level once they are empty.
func (market *exchange) shrink(resting *order, quantity int) {
	level := resting.level
	resting.remaining -= quantity
	level.volume -= quantity
	if resting.remaining == 0 {
		delete(market.live, resting.id)
	}
	if level.volume == 0 {
		index, _ := level.ladder.search(level.price)
		level.ladder.levels = slices.Delete(level.ladder.levels, index, index+1)
	}
}

// match trades against the best prices of the other side, and gives the quantity that is left.
func (market *exchange) match(b *book, other *ladder, taker *account, request *message) int {
	wanted := request.quantity
	for wanted > 0 && len(other.levels) > 0 {
		level := other.levels[len(other.levels)-1]
		if request.limited && other.rank(level.price) > other.rank(request.limit) {
			break
		}
		resting := level.queue[0]
		if quantity := min(wanted, resting.remaining); quantity > 0 {
			buyer, seller := taker, resting.owner
			if request.side == sell {
				buyer, seller = seller, buyer
			}
			market.trades = append(market.trades, trade{b, buyer, seller, quantity, level.price})
			b.lastPrice = level.price
			wanted -= quantity
			market.shrink(resting, quantity)
		}
		if resting.remaining == 0 {
			level.queue = level.queue[1:]
		}
	}
	return wanted
}

func (market *exchange) place(request *message) {
	b := market.books[request.symbol]
	if b == nil {
		b = &book{symbol: request.symbol, bids: ladder{side: buy}, asks: ladder{side: sell}}
		market.books[b.symbol] = b
	}
	owner := market.accounts[request.account]
	if owner == nil {
		owner = &account{name: request.account, positions: map[string]int{}}
		market.accounts[owner.name] = owner
	}
	owner.orders++
	own, other := &b.bids, &b.asks
	if request.side == sell {
		own, other = other, own
	}
	remaining := market.match(b, other, owner, request)
	if !request.limited || remaining == 0 {
		return
	}
	level := own.levelAt(request.limit)
	resting := &order{request.id, owner, remaining, level}
	level.queue = append(level.queue, resting)
	level.volume += remaining
	market.live[resting.id] = resting
}

func (market *exchange) withdraw(id, quantity int) {
	resting := market.live[id]
	if resting == nil {
		market.tooLate++
		return
	}
	market.shrink(resting, min(quantity, resting.remaining))
	if resting.remaining == 0 {
		market.cancelled++
	}
}

func (market *exchange) handle(line string) {
	switch m, err := parse(line); {
	case err != nil:
		market.malformed++
	case m.action == place:
		market.place(&m)
	case m.action == cancel:
		market.withdraw(m.id, math.MaxInt)
	case m.action == reduce:
		market.withdraw(m.id, m.quantity)
	}
}

// The report

func (a *account) settle(symbol string, bought, price int) {
	a.trades++
	a.cash -= bought * price
	a.positions[symbol] += bought
}

// profit is an account's cash, and its positions at their last prices.
func (market *exchange) profit(a *account) int {
	sum := a.cash
	for symbol, held := range a.positions {
		sum += held * market.books[symbol].lastPrice
	}
	return sum
}

// report gives a line for each account, the most profitable first.
func (market *exchange) report() (lines []string) {
	for _, t := range market.trades {
		t.buyer.settle(t.book.symbol, t.quantity, t.price)
		t.seller.settle(t.book.symbol, -t.quantity, t.price)
	}
	type row struct {
		*account
		gain int
	}
	var rows []row
	for _, a := range market.accounts {
		rows = append(rows, row{a, market.profit(a)})
	}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(b.gain, a.gain), cmp.Compare(a.name, b.name))
	})
	for _, r := range rows {
		lines = append(lines, fmt.Sprintf("%-14s %6d orders %6d trades %12d cents", r.name, r.orders, r.trades, r.gain))
	}
	return lines
}

func main() {
	market := exchange{books: map[string]*book{}, accounts: map[string]*account{}, live: map[int]*order{}}
	text := generate(argument(1), argument(2), argument(3))
	for _, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		market.handle(line)
	}
	levels := 0
	for _, b := range market.books {
		levels += len(b.bids.levels) + len(b.asks.levels)
	}
	fmt.Printf("%d trades, %d orders left at %d levels\n", len(market.trades), len(market.live), levels)
	fmt.Printf("%d cancelled, %d too late, %d malformed\n", market.cancelled, market.tooLate, market.malformed)
	checksum := 0
	for i, line := range market.report() {
		if i < 3 {
			fmt.Println(line)
		}
		for _, c := range []byte(line) {
			checksum = (checksum*31 + int(c)) % 1000000007
		}
	}
	fmt.Printf("checksum %d\n", checksum)
}
