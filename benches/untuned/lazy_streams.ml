(* Twin of lazy_streams.lam, with OCaml's own lazy values. *)
type stream = { head : int; tail : stream Lazy.t }

let rec from n = { head = n; tail = lazy (from (n + 1)) }
let rec map s f = { head = f s.head; tail = lazy (map (Lazy.force s.tail) f) }

let rec filter s keep =
  if keep s.head then { head = s.head; tail = lazy (filter (Lazy.force s.tail) keep) }
  else filter (Lazy.force s.tail) keep

let rec merge a b =
  if a.head < b.head then { head = a.head; tail = lazy (merge (Lazy.force a.tail) b) }
  else if b.head < a.head then { head = b.head; tail = lazy (merge a (Lazy.force b.tail)) }
  else { head = a.head; tail = lazy (merge (Lazy.force a.tail) (Lazy.force b.tail)) }

let rec sieve s =
  let p = s.head in
  { head = p; tail = lazy (sieve (filter (Lazy.force s.tail) (fun n -> n mod p <> 0))) }

let multiples k = map (from 1) (fun n -> n * k)
let rec nth s n = if n = 0 then s.head else nth (Lazy.force s.tail) (n - 1)

let () =
  Printf.printf "%d\n" (nth (sieve (from 2)) (int_of_string Sys.argv.(1)));
  Printf.printf "%d\n" (nth (merge (multiples 3) (merge (multiples 5) (multiples 7))) (int_of_string Sys.argv.(2)))
