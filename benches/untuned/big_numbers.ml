(* Twin of big_numbers.lam. *)
let base = 1_000_000_000

let trim a =
  let n = ref (Array.length a) in
  while !n > 1 && a.(!n - 1) = 0 do decr n done;
  if !n = Array.length a then a else Array.sub a 0 !n

let add a b =
  let la = Array.length a and lb = Array.length b in
  let sum = Array.make (Int.max la lb + 1) 0 and carry = ref 0 in
  for i = 0 to Array.length sum - 1 do
    let digit = !carry + (if i < la then a.(i) else 0) + (if i < lb then b.(i) else 0) in
    carry := digit / base;
    sum.(i) <- digit mod base
  done;
  trim sum

let multiply a b =
  let product = Array.make (Array.length a + Array.length b) 0 in
  for i = 0 to Array.length a - 1 do
    let carry = ref 0 in
    for j = 0 to Array.length b - 1 do
      let digit = product.(i + j) + a.(i) * b.(j) + !carry in
      carry := digit / base;
      product.(i + j) <- digit mod base
    done;
    product.(i + Array.length b) <- !carry
  done;
  trim product

let rec product low high =
  if low = high then [| low |] else multiply (product low ((low + high) / 2)) (product ((low + high) / 2 + 1) high)

let rec fibonacci n a b = if n = 0 then a else fibonacci (n - 1) b (add a b)
let report a = Printf.printf "%d limbs, sum %d\n" (Array.length a) (Array.fold_left ( + ) 0 a)

let () =
  report (product 1 (int_of_string Sys.argv.(1)));
  report (fibonacci (int_of_string Sys.argv.(2)) [| 0 |] [| 1 |])
