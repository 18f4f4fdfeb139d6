(* Twin of exceptions.lam. *)

exception Bad_digit of int
exception Too_large

let rec digit_sum code =
  if code = 0 then 0
  else
    let digit = code mod 16 in
    if digit = 15 then raise_notrace (Bad_digit code) else digit + digit_sum (code / 16)

let validate record =
  let sum = digit_sum (record mod 65536) in
  if sum > 38 then raise_notrace Too_large else sum

let () =
  let seed = ref 1 and accepted = ref 0 and bad = ref 0 and large = ref 0 in
  for _ = 1 to int_of_string Sys.argv.(1) do
    seed := !seed * 48271 mod 2147483647;
    match validate !seed with
    | sum -> accepted := !accepted + sum
    | exception Bad_digit code -> bad := !bad + code
    | exception Too_large -> incr large
  done;
  Printf.printf "%d %d %d\n" !accepted !bad !large
