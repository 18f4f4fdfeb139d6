(* Twin of fft.lam. *)
type complex = { re : float; im : float }

let add a b = { re = a.re +. b.re; im = a.im +. b.im }
let sub a b = { re = a.re -. b.re; im = a.im -. b.im }
let mul a b = { re = a.re *. b.re -. a.im *. b.im; im = a.re *. b.im +. a.im *. b.re }

let rec fft input from output at n stride roots =
  if n = 1 then output.(at) <- (input.(from) : complex)
  else begin
    let half = n / 2 in
    fft input from output at half (stride * 2) roots;
    fft input (from + stride) output (at + half) half (stride * 2) roots;
    for k = 0 to half - 1 do
      let even = output.(at + k) and odd = mul roots.(k * stride) output.(at + half + k) in
      output.(at + k) <- add even odd;
      output.(at + half + k) <- sub even odd
    done
  end

let () =
  let n = 1 lsl int_of_string Sys.argv.(1) and rounds = int_of_string Sys.argv.(2) in
  let roots = Array.init (n / 2) (fun k ->
    let angle = -2.0 *. Float.pi *. float k /. float n in
    { re = cos angle; im = sin angle }) in
  let total = ref 0.0 in
  for round = 1 to rounds do
    let signal = Array.init n (fun i -> { re = float (i * round mod 17); im = float (i mod 5) }) in
    let spectrum = Array.copy signal in
    fft signal 0 spectrum 0 n 1 roots;
    total := Array.fold_left (fun sum z -> sum +. sqrt (z.re *. z.re +. z.im *. z.im)) !total spectrum
  done;
  Printf.printf "%.3f\n" (!total /. float n)
