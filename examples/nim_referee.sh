# The rules of Nim. It reads "new" or "take HEAP COUNT", and answers with the seat to move and the three heaps.
while read -r order heap count; do
  case $order$heap in
    new) seat=1 a=3 b=4 c=5 ;;
    takea) a=$((a - count)) ;;
    takeb) b=$((b - count)) ;;
    takec) c=$((c - count)) ;;
  esac
  seat=$((1 - seat))
  echo "$seat $a $b $c"
done
